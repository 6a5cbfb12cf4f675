/** One established o2iblnd connection: its queue pair, credits, transmit queues, rendezvous and time-out. */
package weft.provider.o2ib.connection;
