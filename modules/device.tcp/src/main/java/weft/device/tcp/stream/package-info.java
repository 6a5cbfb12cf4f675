/** The protocol of an established iWARP connection. It has no clock, thread or selector. */
package weft.device.tcp.stream;
