package weft.device.shm;

import weft.device.Post;
import weft.device.Status;
import weft.device.WorkHandler;

/**
 * Counts a send queue's entries as an adapter would, and remembers the operations that still have something to do or to
 * report. An unsignalled one that was done at once is only counted. Not thread-safe.
 */
final class SendQueue {
    private final Fifo<Work> works = new Fifo<>(Work::new);
    private final int depth;
    private long posted;
    private long released;
    private int issued;

    SendQueue(int depth) {
        this.depth = depth;
    }

    boolean isFull() {
        return posted - released >= depth;
    }

    boolean isEmpty() {
        return works.size() == 0;
    }

    /** Whether some operation has not wholly gone to the peer. */
    boolean hasBacklog() {
        return issued < works.size();
    }

    /** The entry for the next post, which counts only once it is added. */
    Work prepare(int kind, long id, long offset, int length, int localKey, int flags) {
        Work work = works.next();
        work.kind = kind;
        work.id = id;
        work.offset = offset;
        work.length = length;
        work.localKey = localKey;
        work.flags = flags;
        work.progress = 0;
        work.confirmAt = 0;
        return work;
    }

    void addIssued(Work work) {
        posted++;
        if (work.has(Post.SIGNALLED) || work.confirmAt != 0 || !isEmpty()) {
            work.sequence = posted;
            works.add();
            issued++;
        }
    }

    void addToBacklog(Work work) {
        work.sequence = ++posted;
        works.add();
    }

    Work firstOfBacklog() {
        return works.get(issued);
    }

    void markIssued() {
        issued++;
    }

    Work first() {
        return works.get(0);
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

    private Work remove() {
        Work work = first();
        work.letGo();
        works.removeFirst();
        issued = Math.max(0, issued - 1);
        return work;
    }
}
