package weft.provider.mpxy.quota;

import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;

/** The resources charged to a client, a user or the daemon. A charge must also fit every account above. */
public final class Account {
    private final @Nullable Account above;
    private final List<Limit> limits;
    private Cost held = Cost.NOTHING;

    /** The limit on one resource, and the error text for a charge that would exceed it. */
    record Limit(ToLongFunction<Cost> resource, long most, String refusal) {}

    Account(@Nullable Account above, List<Limit> limits) {
        this.above = above;
        this.limits = limits;
    }

    public void charge(Cost cost) throws DeviceException {
        requireRoom(cost);
        add(1, cost);
    }

    public void refund(Cost cost) {
        add(-1, cost);
    }

    /** Charges without checking the limits. While a limit is exceeded, later charges are refused. */
    public void add(long times, Cost cost) {
        held = held.plus(times, cost);
        if (above != null) {
            above.add(times, cost);
        }
    }

    public void requireRoom(Cost cost) throws DeviceException {
        for (Limit limit : limits) {
            if (limit.resource.applyAsLong(cost) > limit.most - limit.resource.applyAsLong(held)) {
                throw new DeviceException(Fault.NO_RESOURCES, limit.refusal);
            }
        }
        if (above != null) {
            above.requireRoom(cost);
        }
    }

    public Cost held() {
        return held;
    }
}
