/** Adapts a program's arrays and buffers to the calls of a socket. */
package weft.sockets.io;
