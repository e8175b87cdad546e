package ledger;

import java.util.Map;
import java.util.TreeMap;

/** Accounts whose balances always add up to nothing. */
public final class Ledger {
    private final Map<String, Long> balances = new TreeMap<>();

    public synchronized void transfer(String from, String to, long amount) {
        if (amount <= 0) throw new IllegalArgumentException("not a positive amount: " + amount);
        balances.merge(from, -amount, Math::addExact);
        balances.merge(to, amount, Math::addExact);
    }

    public synchronized long balance(String account) { return balances.getOrDefault(account, 0L); }
}
