package weft.provider.o2ib.node;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.provider.o2ib.wire.Nid;
import weft.provider.o2ib.wire.PingInfo;
import weft.provider.support.progress.CompletionSink;

/** A node's match entries, oldest first on each portal. An entry completes once, when it is unlisted and unused. */
final class PortalTable {
    private static final int COUNT = 64;

    private final CompletionSink sink;
    private final List<List<MatchEntry>> lists = new ArrayList<>();
    // These are all entries that have not completed, listed or not.
    private final Set<MatchEntry> pending = Collections.newSetFromMap(new IdentityHashMap<>());
    private final ArrayDeque<MatchEntry> unusedReceives = new ArrayDeque<>();

    PortalTable(CompletionSink sink, byte[] pingReply) {
        this.sink = sink;
        for (int portal = 0; portal < COUNT; portal++) {
            lists.add(new ArrayList<>());
        }
        MatchEntry ping = MatchEntry.window(MemorySegment.ofArray(pingReply), Set.of(Access.REMOTE_READ));
        ping.listed = true;
        lists.get(PingInfo.PORTAL).add(ping.match(PingInfo.PORTAL, PingInfo.MATCH_BITS, 0));
    }

    static void check(int portal) {
        if (portal <= PingInfo.PORTAL || portal >= COUNT) {
            throw new IllegalArgumentException("portals are 1 to " + (COUNT - 1) + ", not " + portal);
        }
    }

    /** How many receives and windows have not completed. */
    int size() {
        return pending.size();
    }

    MatchEntry newReceive() {
        MatchEntry receive = unusedReceives.isEmpty() ? new MatchEntry() : unusedReceives.removeLast();
        receive.takesPuts = true;
        return receive;
    }

    void add(MatchEntry entry, long context) {
        entry.context = context;
        entry.listed = true;
        lists.get(entry.portal).add(entry);
        pending.add(entry);
    }

    /** Finds the entry for a PUT or GET, and counts the caller as one of its users. */
    @Nullable
    MatchEntry claim(int portal, long matchBits, boolean put) {
        List<MatchEntry> list = portal >= 0 && portal < COUNT ? lists.get(portal) : List.of();
        for (int i = 0; i < list.size(); i++) {
            MatchEntry entry = list.get(i);
            if (entry.matches(matchBits, put)) {
                entry.users++;
                if (!entry.isWindow) {
                    list.remove(i);
                    entry.listed = false;
                }
                return entry;
            }
        }
        return null;
    }

    /** Ends a use of an entry. The other arguments are what a receive completes with. */
    void release(MatchEntry entry, int count, long userData, long source, @Nullable FabricException failure) {
        entry.users--;
        if (entry.isWindow) {
            endIfUnused(entry);
            return;
        }
        if (failure != null) {
            sink.addFailure(entry.context, source, failure);
        } else {
            sink.add(CompletionKind.RECEIVED, entry.context, count, userData, source);
        }
        pending.remove(entry);
        unusedReceives.add(entry.buffer(MemorySegment.NULL, 0, 0));
    }

    void closeWindow(MatchEntry window) {
        if (window.listed) {
            window.listed = false;
            lists.get(window.portal).remove(window);
            endIfUnused(window);
        }
    }

    private void endIfUnused(MatchEntry window) {
        if (!window.listed && window.users == 0) {
            pending.remove(window);
            sink.add(CompletionKind.END, window.context, 0, 0, Nid.ANY);
        }
    }

    void forEachBuffer(Consumer<MemorySegment> action) {
        pending.forEach(entry -> action.accept(entry.segment));
    }

    /** Ends every entry. No transfer may be using one. */
    void close(FabricException cause) {
        for (List<MatchEntry> list : lists.subList(PingInfo.PORTAL + 1, COUNT)) {
            for (MatchEntry entry : list) {
                entry.listed = false;
                entry.users++;
                release(entry, 0, 0, Nid.ANY, cause);
            }
            list.clear();
        }
    }

    /** Memory attached to a portal: either a receive, which takes one PUT, or a window, which stays until closed. */
    static final class MatchEntry {
        int portal;
        long matchBits;
        long ignoredBits;
        MemorySegment segment = MemorySegment.NULL;
        long offset;
        long length;
        long context;
        boolean isWindow;
        boolean takesPuts;
        boolean takesGets;

        /** Whether the entry is on its portal's match list. */
        boolean listed;
        /** How many transfers are using the entry's memory. */
        int users;

        static MatchEntry window(MemorySegment memory, Set<Access> access) {
            MatchEntry window = new MatchEntry().buffer(memory, 0, memory.byteSize());
            window.isWindow = true;
            window.takesPuts = access.contains(Access.REMOTE_WRITE);
            window.takesGets = access.contains(Access.REMOTE_READ);
            return window;
        }

        MatchEntry match(int newPortal, long newMatchBits, long newIgnoredBits) {
            portal = newPortal;
            matchBits = newMatchBits;
            ignoredBits = newIgnoredBits;
            return this;
        }

        MatchEntry buffer(MemorySegment newSegment, long newOffset, long newLength) {
            segment = newSegment;
            offset = newOffset;
            length = newLength;
            return this;
        }

        boolean matches(long bits, boolean put) {
            return ((bits ^ matchBits) & ~ignoredBits) == 0 && (put ? takesPuts : takesGets);
        }

        /** Converts the offset in a peer's request to an offset in this entry. A receive ignores the peer's offset. */
        long start(int peerOffset) {
            return isWindow ? Math.min(Integer.toUnsignedLong(peerOffset), length) : 0;
        }
    }
}
