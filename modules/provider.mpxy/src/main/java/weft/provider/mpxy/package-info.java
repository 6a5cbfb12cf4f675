/** The client: a provider whose devices pass every call to the daemon. */
package weft.provider.mpxy;
