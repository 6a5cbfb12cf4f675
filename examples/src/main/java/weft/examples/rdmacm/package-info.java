/** Peers for the programs that come with librdmacm. Each takes either role. */
package weft.examples.rdmacm;
