function Queue() { this.items = []; }
Queue.prototype.push = function (item) { this.items.push(item); return this; };
function total(values) { return values.reduce(function (sum, value) { return sum + value; }, 0); }

var results = [1, 1e6, 0.5, 'x'].map(function (unit) {
    var queue = new Queue(), last;
    for (var i = 0; i < 2000; i++) queue.push(typeof unit === 'string' ? unit : i * unit);
    for (var round = 0; round < 100; round++) last = total(queue.items);
    return String(last).replace(/x+/, function (run) { return run.length + ' letters'; });
});
JSON.stringify({results: results, fromJava: new java.util.TreeSet(java.util.List.of(3, 1, 2)).toString()});
