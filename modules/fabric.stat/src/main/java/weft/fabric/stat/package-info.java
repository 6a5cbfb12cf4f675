/** What a process tells {@code weft stat}, the flight recorder, JMX and the log. */
package weft.fabric.stat;
