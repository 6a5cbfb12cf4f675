package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * Every transfer of a connection, whichever list it is in. Time-outs, aborts and reports go through this table and not
 * through the queues, so none of them can leave a queue out.
 */
final class Transfers {
    private static final int INDEX_BITS = 24;

    private final List<Transfer> all = new ArrayList<>();
    private final ArrayDeque<Transfer> unused = new ArrayDeque<>();
    private long begun;

    Transfer begin(MessageType type) {
        if (unused.isEmpty()) {
            all.add(new Transfer(all.size()));
            unused.add(all.getLast());
        }
        Transfer transfer = unused.removeLast();
        transfer.type = type;
        transfer.lane = Lane.ACTIVE;
        transfer.cookie = ++begun << INDEX_BITS | transfer.index;
        transfer.status = 0;
        transfer.fragmentsWritten = 0;
        transfer.bytesWritten = 0;
        transfer.timed = false;
        return transfer;
    }

    /** The transfer that an answer names, which no longer awaits one then. */
    Transfer claim(long cookie, MessageType asked, MessageType answer) throws ProtocolException {
        int index = (int) (cookie & ((1 << INDEX_BITS) - 1));
        Transfer transfer = index < all.size() ? all.get(index) : null;
        if (transfer == null || transfer.cookie != cookie || !transfer.awaitsAnswer || transfer.type != asked) {
            throw Message.bad("a " + answer + " whose cookie names no waiting " + asked);
        }
        transfer.awaitsAnswer = false;
        return transfer;
    }

    void finish(Transfer transfer, int status) {
        Outcome outcome = transfer.outcome;
        transfer.lane = null;
        transfer.awaitsAnswer = false;
        transfer.buffer(MemorySegment.NULL, 0, 0).outcome = Outcome.IGNORED;
        unused.add(transfer);
        outcome.onDone(transfer.tag, status);
    }

    int count() {
        return all.size() - unused.size();
    }

    /**
     * Starts the clocks of the transfers that are new since the last call, and returns the longest wait.
     *
     * @param restart whether all of them count as new
     */
    long longestWait(long now, boolean restart) {
        long longest = 0;
        for (int i = 0; i < all.size(); i++) {
            Transfer transfer = all.get(i);
            if (restart || !transfer.timed) {
                transfer.timed = true;
                transfer.waitingSince = now;
            } else if (transfer.lane != null) {
                longest = Math.max(longest, now - transfer.waitingSince);
            }
        }
        return longest;
    }

    /** Names each list that is not empty, as in {@code ordinary 2, active 1}. */
    String report() {
        StringJoiner report = new StringJoiner(", ");
        for (Lane lane : Lane.values()) {
            long count = all.stream().filter(transfer -> transfer.lane == lane).count();
            if (count > 0) {
                report.add(lane.label + " " + count);
            }
        }
        return report.toString();
    }

    void abortAll() {
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).lane != null) {
                finish(all.get(i), Outcome.ABORTED);
            }
        }
    }
}
