/** The formats that peers exchange: librdmacm's, and Weft's additions to them. */
package weft.provider.rsocket.wire;
