/** LNet nodes: portals and matching, PUT and GET operations, and the connections to each peer. */
package weft.provider.o2ib.node;
