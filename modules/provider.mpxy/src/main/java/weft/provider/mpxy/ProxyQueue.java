package weft.provider.mpxy;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceWait;
import weft.device.WorkQueue;
import weft.provider.mpxy.channel.Spinner;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.Rings;

/**
 * A completion queue over the rings of its queue pairs. It polls those that were busy lately and leaves the others to
 * their bells, so that idle ones cost nothing.
 */
final class ProxyQueue implements WorkQueue, DeviceWait {
    private static final int POLLS_PER_SWEEP = 4096;

    final int id;

    private final Proxy proxy;
    private final Runnable wakeUp;
    private final Spinner spinner;
    private final List<ProxyPair> active = new ArrayList<>();
    // The pairs whose bells have rung, under their own monitor. A linked queue would allocate for every bell.
    private final List<ProxyPair> rung = new ArrayList<>();
    private final List<ProxyPair> answering = new ArrayList<>();
    private volatile boolean anyRung;
    private final AtomicBoolean armed = new AtomicBoolean();
    private @Nullable ProxyPair lastBusy;
    private int polls;
    // The napper watches these without the lock.
    private final List<ProxyPair> watched = new ArrayList<>();
    private volatile @Nullable ProxyPair napPair;
    private volatile boolean napOver;

    ProxyQueue(Proxy proxy, int id, Runnable wakeUp, long spinNanos) {
        this.proxy = proxy;
        this.id = id;
        this.wakeUp = wakeUp;
        this.spinner = new Spinner(spinNanos);
    }

    @Override
    public int poll() {
        if (anyRung) {
            activateRung();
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

    private void activateRung() {
        synchronized (rung) {
            anyRung = false;
            while (!rung.isEmpty()) {
                answering.add(rung.removeLast());
            }
        }
        while (!answering.isEmpty()) {
            ProxyPair pair = answering.removeLast();
            pair.rung.set(false);
            activate(pair);
        }
    }

    void activate(ProxyPair pair) {
        if (!pair.active && !pair.isClosed()) {
            pair.active = true;
            pair.worked = true;
            active.add(pair);
            if (!armed.get() && napPair == null) {
                pair.ask(Rings.AWAKE);
            } else if (!pair.ask(Rings.WANTS_BELL)) {
                proxy.host().execute(pair::onBell); // Not here: the wake-up must come with no lock held.
            }
        }
    }

    /** Called inside a poll too, which may then skip a pair; but that poll has done work, so another follows. */
    void remove(ProxyPair pair) {
        active.remove(pair);
        if (pair.equals(lastBusy)) {
            lastBusy = null;
        }
        wakeUp();
    }

    /** Called with no lock held. */
    void onBell(ProxyPair pair) {
        if (pair.rung.compareAndSet(false, true)) {
            synchronized (rung) {
                rung.add(pair);
                anyRung = true;
            }
        }
        wakeUp();
        if (armed.compareAndSet(true, false)) {
            wakeUp.run();
        }
    }

    /** Leaves idle pairs to their bells, except the likeliest to be busy next. Returns false if any has completions. */
    private boolean park(boolean evenIfRecent) {
        boolean quiet = true;
        for (int i = active.size() - 1; i >= 0; i--) {
            ProxyPair pair = active.get(i);
            boolean recent = pair.worked;
            pair.worked = false;
            if (recent && !evenIfRecent) {
                continue;
            }
            if (!pair.ask(Rings.WANTS_BELL)) {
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
        return park(true) && !anyRung;
    }

    @Override
    public @Nullable DeviceWait prepareWait() {
        if (napPair != null || active.isEmpty()) {
            return null;
        }
        for (int i = 0; i < active.size(); i++) { // addAll would allocate.
            watched.add(active.get(i));
        }
        armed.set(false);
        napOver = false;
        napPair = lastBusy != null && lastBusy.active ? lastBusy : active.getFirst();
        return this;
    }

    /** Gives way for a while before it sleeps: the daemon or the peer may need this very core. */
    @Override
    public void await(long nanos) {
        ProxyPair likeliest = Objects.requireNonNull(napPair);
        try {
            long start = System.nanoTime();
            spinner.reset();
            while (isQuiet()) {
                if (!spinner.giveWay()) {
                    sleep(likeliest, nanos - (System.nanoTime() - start));
                    return;
                }
            }
        } finally {
            watched.clear();
            napPair = null;
        }
    }

    private void sleep(ProxyPair likeliest, long nanos) {
        for (int i = 0; i < watched.size(); i++) {
            ProxyPair pair = watched.get(i);
            pair.ask(pair.equals(likeliest) ? Rings.WANTS_FUTEX : Rings.WANTS_BELL);
        }
        if (isQuiet()) {
            likeliest.sleep(nanos);
        }
        likeliest.ask(Rings.AWAKE);
    }

    private boolean isQuiet() {
        for (int i = 0; i < watched.size(); i++) {
            if (watched.get(i).hasCompletions()) {
                return false;
            }
        }
        return !napOver && !anyRung;
    }

    @Override
    public void wakeUp() {
        ProxyPair sleeping = napPair;
        if (sleeping != null) {
            napOver = true;
            sleeping.endSleep();
        }
    }

    @Override
    public void close() {
        armed.set(false);
        proxy.tell(Mix.request(MixOp.CQ_FREE, id));
    }
}
