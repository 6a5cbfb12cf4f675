/** The fabric's endpoints and listeners. Each endpoint frames its messages as PUTs on a connection of its own. */
package weft.provider.o2ib.endpoint;
