/**
 * LNet's PUT and GET, by portal and match bits. Start from {@code fabric.extension(LNet.class)} on an {@code o2ib}
 * fabric.
 *
 * <p>Operations follow the rules of {@link weft.fabric} for posts and buffers, except that they may complete in any
 * order. Portals are 1 to 63. One operation moves at most 1 MiB.
 */
package weft.provider.o2ib.lnet;
