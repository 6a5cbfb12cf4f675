/** Calls into libibverbs and librdmacm, views of their structures, and the translation of their errors. */
package weft.device.verbs.library;
