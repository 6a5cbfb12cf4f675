package weft.device.shm;

import java.lang.foreign.MemorySegment;
import java.util.List;
import weft.device.BadBufferException;
import weft.device.PathOptions;
import weft.device.Status;

/**
 * The part of a reliable pair that exists once it shares a channel with its peer. Advances the send queue. Not
 * thread-safe.
 */
final class Session {
    final Link link;
    final Channel channel;
    final Grants grants;
    final Requester requester;
    final Responder responder;
    final RingReader requests;
    private final ShmReliablePair pair;
    private final SendQueue sends;
    private final Windows windows;

    /** Responses have a ring of their own, so that two sides that read from each other cannot block each other. */
    private final RingReader responses;

    Session(ShmReliablePair pair, Link link, Channel channel, PathOptions options) {
        this.pair = pair;
        this.link = link;
        this.channel = channel;
        sends = pair.sends;
        grants = new Grants(channel, link);
        windows = new Windows(channel);
        requester = new Requester(channel, windows, options.notReadyRetries());
        requests = new RingReader(channel.requestsIn());
        responder = new Responder(pair, requests, channel, grants);
        responses = new RingReader(channel.responsesIn());
    }

    /** Returns whether a request is fully issued. If it never can be, records the failure in the request. */
    boolean issue(Work work, MemorySegment buffer) {
        try {
            return pair.check(work, buffer, Entry.LONGEST_MESSAGE) && requester.issue(work, buffer);
        } catch (BadBufferException e) {
            return work.failWith(e);
        }
    }

    /** Issues the backlog, and reports completed requests. Returns 0 if there was no progress. */
    int advanceSends(boolean peerEnded) {
        int done = sends.hasBacklog() && !peerEnded ? issueBacklog() : 0;
        pair.flush(); // Wake the peer before reporting any request as sent.
        for (int reports = 0; reports < Pair.REPORTS_PER_POLL && pair.isReady() && !sends.isEmpty(); reports++) {
            Work first = sends.first();
            if (first.failure != null) {
                pair.failSend(first.failure);
            } else if (isFirstDone()) {
                sends.succeed(pair.handler);
            } else if (!sends.isFirstIssued() || !takeResponse(first)) {
                pair.poller.onWaiting(channel);
                break;
            }
            done++;
        }
        return done;
    }

    /** Whether {@link #advanceSends} would make progress. The send queue must not be empty. */
    boolean canAdvanceSends() {
        Work first = sends.first();
        return first.failure != null
                || isFirstDone()
                || (sends.isFirstIssued() && hasResponse(first))
                || (sends.hasBacklog() && sends.firstOfBacklog().failure == null && requester.mayRetry());
    }

    boolean isFirstDone() {
        Work first = sends.first();
        return sends.isFirstIssued() && !(first.fetches() && first.progress > 0) && requester.isConfirmed(first);
    }

    private int issueBacklog() {
        requester.renewBudget();
        int done = 0;
        while (done < Pair.REPORTS_PER_POLL && sends.hasBacklog()) {
            Work work = sends.firstOfBacklog();
            int before = work.progress + work.copied;
            if (work.failure != null || !issue(work, work.segment())) {
                return work.progress + work.copied != before ? done + 1 : done;
            }
            sends.markIssued(work);
            done++;
        }
        return done;
    }

    private boolean hasResponse(Work work) {
        return work.fetches() && work.progress > 0 && responses.hasEntry();
    }

    /** Takes one piece of the response to an issued read or atomic, if it has arrived. */
    private boolean takeResponse(Work work) {
        if (!hasResponse(work)) {
            return false;
        }
        int piece = Entry.piece(responses.word(Entry.SHAPE));
        if (piece == 0 || piece > Math.min(work.progress, Entry.LONGEST_PIECE)) {
            pair.lose(Status.PROTOCOL, "a response in shared memory has an impossible length");
            return true;
        }
        try {
            long to = work.offset + work.length - work.progress;
            Transfers.toBuffer(Mapped.ALL, responses.payload(piece), work.segment(), to, piece);
        } catch (BadBufferException _) {
            pair.failSend(Status.LOCAL_PROTECTION);
            return true;
        }
        work.progress -= piece;
        responses.consume(Entry.CONFIRM, piece);
        responses.show();
        pair.wakePeer(Channel.WAITING);
        return true;
    }

    void updateWindows() {
        List<Window> arrivals = link.takeWindows();
        if (arrivals != null) {
            windows.update(arrivals);
        }
    }

    void release() {
        grants.close();
        link.refuseWindows();
        windows.unmap();
        channel.unmap();
    }
}
