/**
 * What providers share. A provider supplies a {@link weft.provider.support.Protocol}, whose {@link
 * weft.provider.support.Link}s speak for one connection each; {@link weft.provider.support.FabricCore} makes a whole
 * fabric of it, with queues, waiting, deadlines, the choice of device and the endpoint kind that the protocol lacks.
 */
package weft.provider.support;
