package weft.device.shm.reliable;

import java.lang.foreign.MemorySegment;
import java.util.List;
import weft.device.BadBufferException;
import weft.device.PathOptions;
import weft.device.Status;
import weft.device.shm.link.ShmLink;
import weft.device.shm.memory.PeerMapping;
import weft.device.shm.memory.PeerMappings;
import weft.device.shm.queue.ShmQueuePair;
import weft.device.shm.queue.ShmSendQueue;
import weft.device.shm.queue.ShmWorkRequest;
import weft.device.shm.ring.RingEntry;
import weft.device.shm.ring.RingMemory;
import weft.device.shm.ring.RingReader;
import weft.device.shm.ring.ShmChannel;
import weft.device.shm.ring.ShmCopies;

/**
 * The part of a reliable pair that exists once it shares a channel with its peer. Advances the send queue. Not
 * thread-safe.
 */
final class ShmConnection {
    final ShmLink link;
    final ShmChannel channel;
    final RegionGrants grants;
    final ShmRequester requester;
    final ShmResponder responder;
    final RingReader requests;
    private final ShmReliablePair pair;
    private final ShmSendQueue sends;
    private final PeerMappings mappings;

    /** Responses have a ring of their own, so that two sides that read from each other cannot block each other. */
    private final RingReader responses;

    ShmConnection(ShmReliablePair pair, ShmLink link, ShmChannel channel, PathOptions options) {
        this.pair = pair;
        this.link = link;
        this.channel = channel;
        sends = pair.sends;
        grants = new RegionGrants(channel, link);
        mappings = new PeerMappings(channel);
        requester = new ShmRequester(channel, mappings, options.notReadyRetries());
        requests = new RingReader(channel.requestsIn());
        responder = new ShmResponder(pair, requests, channel, grants);
        responses = new RingReader(channel.responsesIn());
    }

    /** Returns whether a request is fully issued. If it never can be, records the failure in the request. */
    boolean issue(ShmWorkRequest work, MemorySegment buffer) {
        try {
            return pair.check(work, buffer, RingEntry.LONGEST_MESSAGE) && requester.issue(work, buffer);
        } catch (BadBufferException e) {
            return work.failWith(e);
        }
    }

    /** Issues the backlog, and reports completed requests. Returns 0 if there was no progress. */
    int advanceSends(boolean peerEnded) {
        int done = sends.hasBacklog() && !peerEnded ? issueBacklog() : 0;
        pair.flush(); // Wake the peer before reporting any request as sent.
        for (int reports = 0;
                reports < ShmQueuePair.REPORTS_PER_POLL && pair.isReady() && !sends.isEmpty();
                reports++) {
            ShmWorkRequest first = sends.first();
            if (first.failure != null) {
                pair.failSend(first.failure);
            } else if (isFirstDone()) {
                sends.succeed(pair.handler);
            } else if (!sends.isFirstIssued() || !takeResponse(first)) {
                pair.workQueue.onWaiting(channel);
                break;
            }
            done++;
        }
        return done;
    }

    /** Whether {@link #advanceSends} would make progress. The send queue must not be empty. */
    boolean canAdvanceSends() {
        ShmWorkRequest first = sends.first();
        return first.failure != null
                || isFirstDone()
                || (sends.isFirstIssued() && hasResponse(first))
                || (sends.hasBacklog() && sends.firstOfBacklog().failure == null && requester.mayRetry());
    }

    boolean isFirstDone() {
        ShmWorkRequest first = sends.first();
        return sends.isFirstIssued() && !(first.fetches() && first.progress > 0) && requester.isConfirmed(first);
    }

    private int issueBacklog() {
        requester.renewBudget();
        int done = 0;
        while (done < ShmQueuePair.REPORTS_PER_POLL && sends.hasBacklog()) {
            ShmWorkRequest work = sends.firstOfBacklog();
            int before = work.progress + work.copied;
            if (work.failure != null || !issue(work, work.segment())) {
                return work.progress + work.copied != before ? done + 1 : done;
            }
            sends.markIssued(work);
            done++;
        }
        return done;
    }

    private boolean hasResponse(ShmWorkRequest work) {
        return work.fetches() && work.progress > 0 && responses.hasEntry();
    }

    /** Takes one piece of the response to an issued read or atomic, if it has arrived. */
    private boolean takeResponse(ShmWorkRequest work) {
        if (!hasResponse(work)) {
            return false;
        }
        int piece = RingEntry.piece(responses.word(RingEntry.SHAPE));
        if (piece == 0 || piece > Math.min(work.progress, RingEntry.LONGEST_PIECE)) {
            pair.lose(Status.PROTOCOL, "a response in shared memory has an impossible length");
            return true;
        }
        try {
            long to = work.offset + work.length - work.progress;
            ShmCopies.toBuffer(RingMemory.ALL, responses.payload(piece), work.segment(), to, piece);
        } catch (BadBufferException _) {
            pair.failSend(Status.LOCAL_PROTECTION);
            return true;
        }
        work.progress -= piece;
        responses.consume(RingEntry.CONFIRM, piece);
        responses.publishPosition();
        pair.wakePeer(ShmChannel.WAITING);
        return true;
    }

    void wakePeer(int mask) {
        if (channel.wakePeer(mask)) {
            link.sendDoorbell();
        }
    }

    void updateMappings() {
        List<PeerMapping> arrivals = link.takeMappings();
        if (arrivals != null) {
            mappings.update(arrivals);
        }
    }

    void release() {
        grants.close();
        link.refuseMappings();
        mappings.unmap();
        channel.unmap();
    }
}
