/** Messages and streams that use a device's frame ring directly. */
package weft.provider.support.ring;
