/** Tells Weft's own native memory from a program's, which may be a file mapping that can be truncated. */
package weft.base.memory;
