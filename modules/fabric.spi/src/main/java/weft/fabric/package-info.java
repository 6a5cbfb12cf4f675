/**
 * Weft's interface for programs. {@link weft.fabric.Weft} offers simple blocking streams, and
 * {@link weft.fabric.Fabric} the fast, non-blocking interface.
 *
 * <h2>Operations</h2>
 *
 * <p>A post returns false, having done nothing, when the endpoint or its queue has no room: poll and try again.
 * {@link weft.fabric.Endpoint#sendBackpressure} says which of the two was full. A post that returns true completes
 * exactly once, carrying the caller's {@code context}, with success or the cause of its failure, even if the connection
 * is not up yet or has ended. Only misuse throws. An endpoint's receives complete in the order of posting, and so do
 * its other operations.
 *
 * <h2>Memory</h2>
 *
 * <p>A buffer is a segment, an offset and a length, and belongs to the fabric until its operation completes. Any heap
 * or native segment will do; the segment of a {@link weft.fabric.Region} is fastest. A segment confined to one thread
 * is refused with {@link java.lang.IllegalArgumentException}, because another thread may do the copying. Closing a
 * buffer's arena early fails the operation, and the connection with it.
 *
 * <h2>Threads</h2>
 *
 * <p>A {@link weft.fabric.CompletionQueue} and its endpoints are thread-safe under one shared lock, so any thread may
 * post, poll or close, and any of those calls may wait for the lock. Concurrent posts to one endpoint take effect in no
 * particular order, and share its backpressure report, so give each direction of an endpoint a single thread. A
 * {@link weft.fabric.Connection} allows only one reader and one writer at a time. Waits work on virtual threads, and
 * end with {@link weft.fabric.Reason#INTERRUPTED}, leaving the interrupt status set.
 */
package weft.fabric;
