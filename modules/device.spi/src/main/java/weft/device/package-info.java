/**
 * What carries a protocol: a small interface in the shape of RDMA verbs.
 *
 * <h2>Threads</h2>
 *
 * <p>A {@link weft.device.WorkQueue} and the queue pairs and shared receive queues attached to it are guarded by one
 * lock, which the caller supplies and holds for every call on them. A device's own threads take the same lock before
 * they touch those objects, and hold no lock of their own while they do. Everything else is thread-safe.
 *
 * <h2>Progress</h2>
 *
 * <p>A software device may need {@link weft.device.WorkQueue#poll} to be called on <em>either</em> side for an
 * operation to finish, remote writes and reads included. The owner of a queue therefore either keeps polling it or
 * {@linkplain weft.device.WorkQueue#arm arms} it and polls when woken.
 *
 * <h2>Local memory</h2>
 *
 * <p>A buffer is a segment, an offset, a length and the {@linkplain weft.device.MemoryRegion#localKey local key} of
 * the region that holds it. It belongs to the device until the operation completes or the queue pair is closed. The
 * key may be {@link weft.device.MemoryRegion#NO_KEY} when the length is 0, when the post is {@linkplain
 * weft.device.Post#INLINE inline}, or when the device takes {@linkplain weft.device.Limits#anyMemory any memory}.
 */
package weft.device;
