/** The real host with its control sockets, and the parts that Weft's own devices share. Nothing here is for programs. */
package weft.device.internal;
