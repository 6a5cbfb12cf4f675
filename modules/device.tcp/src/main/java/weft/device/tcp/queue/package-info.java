/** Send, receive and completion queues, and the error state that both kinds of queue pair share. */
package weft.device.tcp.queue;
