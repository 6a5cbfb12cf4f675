/**
 * Weft's interface for programs. {@link weft.fabric.Weft} is the ten-line way in; {@link weft.fabric.Fabric} is the
 * fast one.
 *
 * <h2>Operations</h2>
 *
 * <p>A post returns false, having done nothing, when the endpoint or its queue has no room: poll and try again. {@link
 * weft.fabric.Endpoint#sendBackpressure} says which of them it was. A post
 * that returns true completes exactly once, carrying the caller's {@code context}, with success or a cause. That holds
 * for a connection that is not yet, or no longer, up. Only misuse throws. An endpoint's receives complete in the order
 * of posting, and so do its other operations.
 *
 * <h2>Memory</h2>
 *
 * <p>A buffer is a segment, an offset and a length, and belongs to the fabric until its operation completes. Any heap
 * or native segment will do; a {@link weft.fabric.Region}'s is the fast kind. A segment confined to one thread is
 * refused with {@link java.lang.IllegalArgumentException}, because the copying may fall to another. Closing a buffer's
 * arena early fails the operation, and the connection with it.
 *
 * <h2>Threads</h2>
 *
 * <p>One sending and one receiving thread may use an endpoint at once, and any thread may close anything. Waits work
 * on virtual threads, and end with {@link weft.fabric.Reason#INTERRUPTED}, leaving the interrupt status set.
 */
package weft.fabric;
