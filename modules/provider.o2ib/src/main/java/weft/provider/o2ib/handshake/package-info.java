/** Makes connections: CONNREQ, CONNACK, and the rejections by which two sides agree on parameters. */
package weft.provider.o2ib.handshake;
