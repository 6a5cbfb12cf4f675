/** Channels and selectors. */
package weft.sockets.nio;
