/** The JDK's socket classes on Weft. See {@link weft.sockets.WeftSockets}. */
package weft.sockets;
