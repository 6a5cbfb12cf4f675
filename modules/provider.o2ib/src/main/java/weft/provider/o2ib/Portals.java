package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.provider.support.progress.CompletionSink;

/** A node's receives and windows, oldest first on each portal. Each completes once, when it is unlisted and unused. */
final class Portals {
    static final int COUNT = 64;

    private final CompletionSink sink;
    private final List<List<Entry>> lists = new ArrayList<>();
    // All that have not completed, listed or not.
    private final Set<Entry> pending = Collections.newSetFromMap(new IdentityHashMap<>());
    private final ArrayDeque<Entry> unusedReceives = new ArrayDeque<>();

    Portals(CompletionSink sink, MemorySegment pingReply) {
        this.sink = sink;
        for (int portal = 0; portal < COUNT; portal++) {
            lists.add(new ArrayList<>());
        }
        Entry ping = new Entry().match(Ping.PORTAL, Ping.MATCH_BITS, 0).buffer(pingReply, 0, pingReply.byteSize());
        ping.isWindow = true;
        ping.takesGets = true;
        ping.listed = true;
        lists.get(Ping.PORTAL).add(ping);
    }

    /** How many receives and windows have not completed. */
    int size() {
        return pending.size();
    }

    Entry newReceive() {
        Entry receive = unusedReceives.isEmpty() ? new Entry() : unusedReceives.removeLast();
        receive.takesPuts = true;
        return receive;
    }

    void add(Entry entry, long context) {
        entry.context = context;
        entry.listed = true;
        lists.get(entry.portal).add(entry);
        pending.add(entry);
    }

    /** Finds the entry for a PUT or GET, and counts the caller as one of its users. */
    @Nullable
    Entry claim(int portal, long matchBits, boolean put) {
        List<Entry> list = portal >= 0 && portal < COUNT ? lists.get(portal) : List.of();
        for (int i = 0; i < list.size(); i++) {
            Entry entry = list.get(i);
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
    void release(Entry entry, int count, long userData, long source, @Nullable FabricException failure) {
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

    void closeWindow(Entry window) {
        if (window.listed) {
            window.listed = false;
            lists.get(window.portal).remove(window);
            endIfUnused(window);
        }
    }

    private void endIfUnused(Entry window) {
        if (!window.listed && window.users == 0) {
            pending.remove(window);
            sink.add(CompletionKind.END, window.context, 0, 0, Nid.ANY);
        }
    }

    boolean any(Predicate<MemorySegment> buffer) {
        return pending.stream().anyMatch(entry -> buffer.test(entry.segment));
    }

    /** Ends every entry. No transfer may be using one. */
    void close(FabricException cause) {
        for (List<Entry> list : lists.subList(Ping.PORTAL + 1, COUNT)) {
            for (Entry entry : list) {
                entry.listed = false;
                entry.users++;
                release(entry, 0, 0, Nid.ANY, cause);
            }
            list.clear();
        }
    }
}
