package weft.rpc.transport;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A future that passes the event loop on at once when a callback waits for it. Dependent futures do the same. */
public class LoopFuture<T> extends CompletableFuture<T> {
    private final CallLoop loop;

    public LoopFuture(CallLoop loop) {
        this.loop = loop;
    }

    @Override
    public final <U> CompletableFuture<U> newIncompleteFuture() {
        return new LoopFuture<>(loop);
    }

    @Override
    public final T join() {
        beforeWaiting();
        return super.join();
    }

    @Override
    public final T get() throws InterruptedException, ExecutionException {
        beforeWaiting();
        return super.get();
    }

    @Override
    public final T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        beforeWaiting();
        return super.get(timeout, unit);
    }

    private void beforeWaiting() {
        if (!isDone()) {
            loop.leaveFromCallback();
        }
    }
}
