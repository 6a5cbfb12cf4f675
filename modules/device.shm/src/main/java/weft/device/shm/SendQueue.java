package weft.device.shm;

import weft.base.collections.Fifo;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.Status;
import weft.device.WorkHandler;

/**
 * A send queue. It counts entries as an adapter would, and keeps the work requests that still have something to do or
 * to report. An unsignalled request that was done at once is only counted. Not thread-safe.
 */
final class SendQueue extends Fifo<Work> {
    private final int depth;
    private long posted;
    private long released;
    private int issued;

    /**
     * How many issued requests need the peer's confirmation. Later requests are kept too, since they may have to be
     * flushed.
     */
    private int doubtful;

    SendQueue(int depth) {
        super(Work::new);
        this.depth = depth;
    }

    boolean isFull() {
        return posted - released >= depth;
    }

    boolean isEmpty() {
        return size() == 0;
    }

    /** Whether some request is not yet fully issued. */
    boolean hasBacklog() {
        return issued < size();
    }

    /** Fills in the request for the next post. The request joins the queue only when it is added. */
    Work prepare(int kind, long id, long offset, int length, int localKey, int flags) {
        Work work = next();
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

    /** Whether an operation that is done at once can be {@linkplain #addDone added} as such. */
    boolean isClear() {
        return !isFull() && !hasBacklog() && doubtful == 0;
    }

    void addDone(long id, int flags) {
        if ((flags & Post.SIGNALLED) == 0) {
            posted++;
        } else {
            addIssued(prepare(Entry.SEND, id, 0, 0, MemoryRegion.NO_KEY, flags));
        }
    }

    void addIssued(Work work) {
        posted++;
        if (work.has(Post.SIGNALLED) || work.confirmAt != 0 || doubtful > 0) {
            work.sequence = posted;
            add();
            markIssued(work);
        }
    }

    void addToBacklog(Work work) {
        work.sequence = ++posted;
        add();
    }

    Work firstOfBacklog() {
        return get(issued);
    }

    void markIssued(Work work) {
        issued++;
        doubtful += work.confirmAt != 0 ? 1 : 0;
    }

    Work first() {
        return get(0);
    }

    boolean isFirstIssued() {
        return issued > 0;
    }

    /** Removes the first request, and reports its success if it is signalled. */
    void succeed(WorkHandler handler) {
        Work work = remove();
        if (work.has(Post.SIGNALLED)) {
            released = work.sequence;
            handler.onSent(work.id);
        }
    }

    void fail(WorkHandler handler, Status status) {
        Work work = remove();
        work.failure = null;
        released = work.sequence;
        handler.onSendFailed(work.id, status);
    }

    /** Frees the entries that wait for a signalled completion, since none will come. */
    void releaseUnsignalled() {
        released = isEmpty() ? posted : first().sequence - 1;
    }

    /** Forgets every operation without reporting it. */
    void discard() {
        while (!isEmpty()) {
            remove();
        }
    }

    private Work remove() {
        Work work = first();
        work.letGo();
        removeFirst();
        doubtful -= work.confirmAt != 0 ? 1 : 0;
        issued = Math.max(0, issued - 1);
        return work;
    }
}
