/** The daemon's clients: reading their requests, and giving each its turn. */
package weft.provider.mpxy.daemon;
