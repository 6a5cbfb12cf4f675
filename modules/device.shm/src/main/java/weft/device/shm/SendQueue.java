package weft.device.shm;

import weft.base.collections.Fifo;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.Status;
import weft.device.WorkHandler;

/**
 * Counts a send queue's entries as an adapter would, and remembers the operations that still have something to do or to
 * report. An unsignalled one that was done at once is only counted. Not thread-safe.
 */
final class SendQueue extends Fifo<Work> {
    private final int depth;
    private long posted;
    private long released;
    private int issued;

    /** How many of the issued operations needed confirming. What follows one may have to be flushed with it. */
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

    /** Whether some operation has not wholly gone to the peer. */
    boolean hasBacklog() {
        return issued < size();
    }

    /** The entry for the next post, which counts only once it is added. */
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

    /** Reports the first operation's success, if that was asked for. */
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
