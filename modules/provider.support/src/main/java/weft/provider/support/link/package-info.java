/**
 * The contract between a fabric and its protocol. A provider implements {@link weft.provider.support.link.Protocol} and a
 * {@link weft.provider.support.link.Link} for each connection, which reports to its {@link
 * weft.provider.support.link.Session}.
 */
package weft.provider.support.link;
