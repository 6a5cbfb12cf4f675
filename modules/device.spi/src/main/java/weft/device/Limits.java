package weft.device;

/**
 * What an adapter can do.
 *
 * @param queueDepth the most entries in a send or receive queue
 * @param inline the largest {@link QueuePairConfig#inline} worth asking for
 * @param message the most bytes in one operation of a connected queue pair
 * @param mtu the path MTU, a power of two from 256 to 4096; also the most bytes in a datagram
 * @param reads how many remote reads and atomics a queue pair serves at once
 * @param requestData the most private data in a connection request
 * @param replyData the most private data in an acceptance or rejection
 * @param atomics whether fetch-and-add and compare-and-swap work
 * @param immediateData whether {@link Post#IMMEDIATE} works; iWARP adapters lack it
 * @param anyMemory whether local buffers may be unregistered, on the heap included. Such a buffer may be touched by
 *     any thread that polls; if its arena has been closed the operation fails with {@link Status#LOCAL_PROTECTION}
 */
public record Limits(
        int queueDepth,
        int inline,
        int message,
        int mtu,
        int reads,
        int requestData,
        int replyData,
        boolean atomics,
        boolean immediateData,
        boolean anyMemory) {}
