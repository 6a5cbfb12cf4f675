/** A fabric stream with the manners of a kernel socket: a send buffer, a lingering close and TCP's errors. */
package weft.sockets.link;
