/**
 * Assembles a whole fabric around one protocol, starting from {@link weft.provider.support.FabricCore}. The subpackages
 * build on each other in this order: common, memory, progress, link, framing, reliable, datagram, endpoint.
 */
package weft.provider.support;
