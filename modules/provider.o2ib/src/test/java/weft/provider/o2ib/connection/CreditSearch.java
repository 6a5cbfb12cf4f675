package weft.provider.o2ib.connection;

import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import weft.provider.o2ib.wire.MessageType;

/**
 * Visits, breadth first, every state of two sides that use the production {@link Credits}. Either may queue a message or
 * owe a keepalive at any time. A post is a step of its own, which may come after any others: that covers full send
 * slots. A always consumes; B may be one that holds what it receives until its own messages have left.
 */
final class CreditSearch {
    private final Supplier<Credits> rules;
    private final List<MessageType> traffic;
    private final boolean holder;

    private final Map<String, State> seen = new HashMap<>();
    private final ArrayDeque<State> frontier = new ArrayDeque<>();
    private State firstStuck;
    private int stuck;

    private static final class State {
        final State parent;
        final String event;
        final List<State> withoutNewWork = new ArrayList<>(4);
        ModelSide[] sides;
        int waysIn;

        State(State parent, String event, ModelSide[] sides) {
            this.parent = parent;
            this.event = event;
            this.sides = sides;
        }
    }

    private interface Step {
        /** Changes the acting side, or the other, and says what happened. */
        String take(ModelSide side, ModelSide other) throws ProtocolException;
    }

    /** Searches at once, and throws if a credit is ever lost or a message has no buffer. */
    CreditSearch(Supplier<Credits> rules, boolean holder, MessageType... traffic) throws ProtocolException {
        this.rules = rules;
        this.holder = holder;
        this.traffic = List.of(traffic);
        reach(null, "", new ModelSide[] {new ModelSide(rules.get()), new ModelSide(rules.get())});
        while (!frontier.isEmpty()) {
            expand(frontier.remove());
        }
    }

    int states() {
        return seen.size();
    }

    /** In how many states a message is queued, and only new work or a keepalive could still happen. */
    int stuck() {
        return stuck;
    }

    /** Whether traffic always stops once there is no new work: the steps without it form no cycle. */
    boolean comesToRest() {
        ArrayDeque<State> sources = new ArrayDeque<>();
        seen.values().stream().filter(state -> state.waysIn == 0).forEach(sources::add);
        int removed = 0;
        for (; !sources.isEmpty(); removed++) {
            for (State next : sources.remove().withoutNewWork) {
                if (--next.waysIn == 0) {
                    sources.add(next);
                }
            }
        }
        return removed == seen.size();
    }

    /** A shortest way to a stuck state, as the rows of a table, leaving out the queueing of messages. */
    List<String> trace() {
        ArrayDeque<String> rows = new ArrayDeque<>();
        for (State state = firstStuck; state.parent != null; state = state.parent) {
            if (!state.event.contains("queues")) {
                rows.addFirst(
                        "| " + state.event + " | " + books(state.sides[0]) + " | " + books(state.sides[1]) + " |");
            }
        }
        return List.copyOf(rows);
    }

    private static String books(ModelSide side) {
        return side.credits.credits + ", " + side.credits.owed + ", " + side.held.length();
    }

    private void expand(State state) throws ProtocolException {
        boolean waiting = false;
        for (int who = 0; who < 2; who++) {
            offerWork(state, who);
            proceed(state, who);
            waiting |= state.sides[who].hasOutput();
        }
        if (waiting && state.withoutNewWork.isEmpty() && stuck++ == 0) {
            firstStuck = state;
        }
    }

    private void offerWork(State state, int who) throws ProtocolException {
        ModelSide now = state.sides[who];
        for (MessageType type : traffic) {
            // The rules ask only whether a queue is empty, and it can be refilled before any other step.
            if (type == MessageType.NOOP) {
                take(state, who, (side, _) -> {
                    side.credits.keepaliveDue = true;
                    return "owes a keepalive";
                });
            } else if (now.ordinary.isEmpty() && (now.reserved.isEmpty() || type == MessageType.IMMEDIATE)) {
                take(state, who, (side, _) -> {
                    side.queue(type);
                    return "queues a message";
                });
            }
        }
    }

    private void proceed(State state, int who) throws ProtocolException {
        ModelSide now = state.sides[who];
        List<Step> steps = new ArrayList<>();
        if (now.credits.next() != null) {
            steps.add((side, _) -> "sends " + side.post());
        }
        if (!state.sides[1 - who].wire.isEmpty()) {
            steps.add((side, other) -> {
                side.receiveFrom(other);
                return "receives";
            });
        }
        if (!now.held.isEmpty() && !(holder && who == 1 && now.hasOutput())) {
            for (MessageType answer : answersTo(ModelSide.type(now.held.charAt(0)))) {
                steps.add((side, _) -> {
                    side.settle(answer);
                    return "consumes";
                });
            }
        }
        for (Step step : steps) {
            State next = take(state, who, step);
            next.waysIn++;
            state.withoutNewWork.add(next);
        }
    }

    private static List<MessageType> answersTo(MessageType type) {
        return switch (type) {
            case PUT_REQ -> List.of(MessageType.PUT_ACK, MessageType.PUT_NAK);
            case GET_REQ -> List.of(MessageType.GET_DONE);
            default -> List.of(type);
        };
    }

    private State take(State from, int who, Step step) throws ProtocolException {
        ModelSide[] sides = {from.sides[0].copyInto(rules.get()), from.sides[1].copyInto(rules.get())};
        String event = step.take(sides[who], sides[1 - who]);
        sides[0].plan();
        sides[1].plan();
        return reach(from, (who == 0 ? "A " : "B ") + event, sides);
    }

    private State reach(State from, String event, ModelSide[] sides) {
        return seen.computeIfAbsent(sides[0].key() + sides[1].key(), key -> {
            if (!sides[0].isSound(sides[1]) || !sides[1].isSound(sides[0])) {
                throw new AssertionError("a credit or a buffer is lost or doubled after '" + event + "': " + key);
            }
            frontier.add(new State(from, event.intern(), sides));
            return frontier.getLast();
        });
    }
}
