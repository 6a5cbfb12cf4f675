/** Registered memory: the program's regions, and the staging for buffers that an adapter cannot reach. */
package weft.provider.support.memory;
