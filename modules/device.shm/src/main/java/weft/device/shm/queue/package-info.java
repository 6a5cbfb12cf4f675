/** Send and receive queues, the error state of a queue pair, and the work queue that polls the pairs. */
package weft.device.shm.queue;
