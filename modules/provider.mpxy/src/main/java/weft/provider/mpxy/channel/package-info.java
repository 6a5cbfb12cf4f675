/** The Unix sockets and shared memory between a client and its daemon. */
package weft.provider.mpxy.channel;
