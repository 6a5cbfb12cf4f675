/** What clients and servers share: the frames, the channels that carry them, and the loop that drives those. */
package weft.rpc.transport;
