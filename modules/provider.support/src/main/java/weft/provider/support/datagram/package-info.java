/** The datagram endpoint on an unreliable datagram (UD) queue pair, and its table of peers. */
package weft.provider.support.datagram;
