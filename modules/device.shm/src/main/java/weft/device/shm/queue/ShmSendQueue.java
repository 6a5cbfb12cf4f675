package weft.device.shm.queue;

import weft.base.collections.Fifo;
import weft.device.Post;
import weft.device.Status;
import weft.device.WorkHandler;

/**
 * A send queue. It counts entries as an adapter would, and keeps the work requests that still have something to do or
 * to report. An unsignalled request that was done at once is only counted. Not thread-safe.
 */
public final class ShmSendQueue extends Fifo<ShmWorkRequest> {
    private final int depth;
    private long posted;
    private long released;
    private int issued;

    /**
     * How many issued requests need the peer's confirmation. Later requests are kept too, since they may have to be
     * flushed.
     */
    private int unconfirmed;

    ShmSendQueue(int depth) {
        super(ShmWorkRequest::new);
        this.depth = depth;
    }

    public boolean isFull() {
        return posted - released >= depth;
    }

    public boolean isEmpty() {
        return size() == 0;
    }

    /** Whether some request is not yet fully issued. */
    public boolean hasBacklog() {
        return issued < size();
    }

    /** Fills in the request for the next post. The request joins the queue only when it is added. */
    public ShmWorkRequest prepare(int kind, long id, long offset, int length, int localKey, int flags) {
        ShmWorkRequest work = next();
        work.kind = kind;
        work.id = id;
        work.offset = offset;
        work.length = length;
        work.localKey = localKey;
        work.flags = flags;
        work.progress = 0;
        work.copied = 0;
        work.confirmAt = 0;
        return work;
    }

    /** Whether every request is issued, and none waits for the peer's confirmation. */
    public boolean isClear() {
        return !hasBacklog() && unconfirmed == 0;
    }

    public void addIssued(ShmWorkRequest work) {
        posted++;
        if (work.has(Post.SIGNALLED) || work.confirmAt != 0 || unconfirmed > 0) {
            work.sequence = posted;
            add();
            markIssued(work);
        }
    }

    public void addToBacklog(ShmWorkRequest work) {
        work.sequence = ++posted;
        add();
    }

    public ShmWorkRequest firstOfBacklog() {
        return get(issued);
    }

    public void markIssued(ShmWorkRequest work) {
        issued++;
        unconfirmed += work.confirmAt != 0 ? 1 : 0;
    }

    public ShmWorkRequest first() {
        return get(0);
    }

    public boolean isFirstIssued() {
        return issued > 0;
    }

    /** Removes the first request, and reports its success if it is signalled. */
    public void succeed(WorkHandler handler) {
        ShmWorkRequest work = remove();
        if (work.has(Post.SIGNALLED)) {
            released = work.sequence;
            handler.onSent(work.id);
        }
    }

    void fail(WorkHandler handler, Status status) {
        ShmWorkRequest work = remove();
        work.failure = null;
        released = work.sequence;
        handler.onSendFailed(work.id, status);
    }

    /** Frees the entries that wait for a signalled completion, since none will come. */
    void releaseUnsignalled() {
        released = isEmpty() ? posted : first().sequence - 1;
    }

    /** Forgets every operation without reporting it. */
    public void discard() {
        while (!isEmpty()) {
            remove();
        }
    }

    private ShmWorkRequest remove() {
        ShmWorkRequest work = first();
        work.dropSegment();
        removeFirst();
        unconfirmed -= work.confirmAt != 0 ? 1 : 0;
        issued = Math.max(0, issued - 1);
        return work;
    }
}
