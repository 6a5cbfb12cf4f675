/** Makes Weft's sockets the JVM's default. It runs on the class path, from {@code weft-agent.jar}. */
package weft.sockets.agent;
