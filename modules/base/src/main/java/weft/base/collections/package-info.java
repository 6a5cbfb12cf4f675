/** Queues and tables that allocate nothing once they have grown, for the data path. None is thread-safe. */
package weft.base.collections;
