/** {@link java.net.Socket} and {@link java.net.ServerSocket}. */
package weft.sockets.net;
