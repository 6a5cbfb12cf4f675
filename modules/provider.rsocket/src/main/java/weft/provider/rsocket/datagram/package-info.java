/** Datagram sockets, which start on UDP and move to a queue pair. */
package weft.provider.rsocket.datagram;
