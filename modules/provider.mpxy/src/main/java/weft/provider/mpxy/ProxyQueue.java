package weft.provider.mpxy;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceWait;
import weft.device.WorkQueue;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixRings;

/**
 * A completion queue over the rings of its queue pairs. Only recently busy pairs are polled, and the others wait for a
 * doorbell, so that idle pairs cost nothing.
 */
final class ProxyQueue implements WorkQueue, DeviceWait {
    private static final int POLLS_PER_SWEEP = 4096;

    final int id;

    private final Proxy proxy;
    private final Runnable wakeUp;

    private final List<ProxyPair> active = new ArrayList<>();
    // The pairs whose doorbells have rung, under their own monitor. A linked queue would allocate for every doorbell.
    private final List<ProxyPair> signalled = new ArrayList<>();
    private final List<ProxyPair> answering = new ArrayList<>();
    private volatile boolean anySignalled;
    private final AtomicBoolean armed = new AtomicBoolean();
    private @Nullable ProxyPair lastBusy;
    private int polls;
    // The waiter watches these without the lock.
    private final List<ProxyPair> watched = new ArrayList<>();
    private volatile @Nullable ProxyPair waitPair;
    private volatile boolean waitOver;

    ProxyQueue(Proxy proxy, int id, Runnable wakeUp) {
        this.proxy = proxy;
        this.id = id;
        this.wakeUp = wakeUp;
    }

    @Override
    public int poll() {
        if (anySignalled) {
            activateSignalled();
        }
        int work = 0;
        for (int i = 0; i < active.size(); i++) {
            ProxyPair pair = active.get(i);
            int count = pair.poll();
            if (count > 0) {
                work += count;
                lastBusy = pair;
            }
        }
        if (++polls % POLLS_PER_SWEEP == 0 && active.size() > 1) {
            park(false);
        }
        return work;
    }

    private void activateSignalled() {
        synchronized (signalled) {
            anySignalled = false;
            while (!signalled.isEmpty()) {
                answering.add(signalled.removeLast());
            }
        }
        while (!answering.isEmpty()) {
            ProxyPair pair = answering.removeLast();
            pair.signalled.set(false);
            activate(pair);
        }
    }

    void activate(ProxyPair pair) {
        if (!pair.active && !pair.isClosed()) {
            pair.active = true;
            pair.worked = true;
            active.add(pair);
            if (!armed.get() && waitPair == null) {
                pair.ask(MixRings.AWAKE);
            } else if (!pair.ask(MixRings.WANTS_DOORBELL)) {
                proxy.host().execute(pair::onDoorbell); // Not here: the wake-up must come with no lock held.
            }
        }
    }

    /** A running poll may skip a pair because of this removal, but that poll has done work, so another follows. */
    void remove(ProxyPair pair) {
        active.remove(pair);
        if (pair.equals(lastBusy)) {
            lastBusy = null;
        }
        wakeUp();
    }

    /** Called with no lock held. */
    void onDoorbell(ProxyPair pair) {
        if (pair.signalled.compareAndSet(false, true)) {
            synchronized (signalled) {
                signalled.add(pair);
                anySignalled = true;
            }
        }
        wakeUp();
        if (armed.compareAndSet(true, false)) {
            wakeUp.run();
        }
    }

    /** Stops polling idle pairs, except the one that was busy last. Returns false if any pair has completions. */
    private boolean park(boolean evenIfRecent) {
        boolean quiet = true;
        for (int i = active.size() - 1; i >= 0; i--) {
            ProxyPair pair = active.get(i);
            boolean recent = pair.worked;
            pair.worked = false;
            if (recent && !evenIfRecent) {
                continue;
            }
            if (!pair.ask(MixRings.WANTS_DOORBELL)) {
                quiet = false;
            } else if (!pair.equals(lastBusy) && active.size() > 1) {
                pair.active = false;
                active.set(i, active.getLast());
                active.removeLast();
            }
        }
        return quiet;
    }

    @Override
    public boolean arm() {
        armed.set(true);
        return park(true) && !anySignalled;
    }

    @Override
    public @Nullable DeviceWait prepareWait() {
        if (waitPair != null || active.isEmpty()) {
            return null;
        }
        for (int i = 0; i < active.size(); i++) { // addAll would allocate.
            watched.add(active.get(i));
        }
        armed.set(false);
        waitOver = false;
        waitPair = lastBusy != null && lastBusy.active ? lastBusy : active.getFirst();
        return this;
    }

    @Override
    public void await(long nanos) {
        ProxyPair likeliest = Objects.requireNonNull(waitPair);
        try {
            sleep(likeliest, nanos);
        } finally {
            watched.clear();
            waitPair = null;
        }
    }

    private void sleep(ProxyPair likeliest, long nanos) {
        for (int i = 0; i < watched.size(); i++) {
            ProxyPair pair = watched.get(i);
            pair.ask(pair.equals(likeliest) ? MixRings.WANTS_FUTEX : MixRings.WANTS_DOORBELL);
        }
        if (isQuiet()) {
            likeliest.sleep(nanos);
        }
        likeliest.ask(MixRings.AWAKE);
    }

    private boolean isQuiet() {
        for (int i = 0; i < watched.size(); i++) {
            if (watched.get(i).hasCompletions()) {
                return false;
            }
        }
        return !waitOver && !anySignalled;
    }

    @Override
    public void wakeUp() {
        ProxyPair sleeping = waitPair;
        if (sleeping != null) {
            waitOver = true;
            sleeping.endSleep();
        }
    }

    @Override
    public void close() {
        armed.set(false);
        proxy.tell(Mix.request(MixOp.CQ_FREE, id));
    }
}
