/** A TCP connection, and the switch of each of its directions to a Weft stream and back. */
package weft.sockets.link;
