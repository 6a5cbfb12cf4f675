/** The daemon's data path: a client's regions, completion queues and queue pairs. */
package weft.provider.mpxy.queue;
